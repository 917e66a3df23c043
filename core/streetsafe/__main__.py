"""Entry point of `python -m streetsafe`, equivalent to the `streetsafe` command."""

from streetsafe.cli import main

raise SystemExit(main())
