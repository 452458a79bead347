"""Choosing what to run from the command line."""


def add_filters(parser):
    parser.add_argument(
        "filters",
        nargs="*",
        metavar="FILTER",
        help="run only what has one of these in its name, in any case",
    )


def matches(name, filters):
    return not filters or any(text.casefold() in name.casefold() for text in filters)
