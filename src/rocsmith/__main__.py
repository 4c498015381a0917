from rocsmith.cli import main

main()
