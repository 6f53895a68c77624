import sys

from headwise.errors import MissingExtraError, require


def main() -> None:
    try:
        cli = require("headwise.cli", "the command")
    except MissingExtraError as error:
        sys.exit(f"headwise: {error}")
    cli.main()


if __name__ == "__main__":
    main()
