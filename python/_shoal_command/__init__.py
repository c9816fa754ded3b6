"""Starts the `shoal` command. It lies outside the package, so that it runs before the package's slow imports."""

import signal


def main() -> int:
    """Until the command has handlers of its own, Ctrl-C ends it as it ends any program, with no traceback."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # A job in the background ignores it.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from shoal import _cli

    return _cli.main()
