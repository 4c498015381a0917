"""Reading what a project says about itself and its dependencies. None of its code is run."""
