"""`python -m laff_core` is the `laff` command."""

from laff_core.cli.main import main

main()
