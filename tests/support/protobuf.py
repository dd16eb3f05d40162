"""Writes protocol buffers, as pprof's files are."""

from support.synthetic import uleb


def message(*fields):
    """Pairs of a field's number and a number or bytes."""
    return b"".join(
        uleb(number << 3) + uleb(value) if isinstance(value, int)
        else uleb(number << 3 | 2) + uleb(len(value)) + value for number, value in fields)
