"""`python -m livetype_server`: the same as the `livetype` command."""

from livetype_server.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
