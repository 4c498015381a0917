"""python -m rocsmith"""

from rocsmith.cli import main

main(prog_name="rocsmith")
