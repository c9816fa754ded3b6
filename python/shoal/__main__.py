"""`python -m shoal` is the `shoal` command."""

import sys

from _shoal_command import main

sys.exit(main())
