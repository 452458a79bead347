"""Let one contender or row fail without ending the run."""


def attempt(function, *arguments):
    """The function's value and None, or None and one line on why it raised."""
    try:
        return function(*arguments), None
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A Rust panic is not an `Exception`.
        first_line = str(error).strip().partition("\n")[0]
        return None, f"{type(error).__name__}: {first_line:.200}"
