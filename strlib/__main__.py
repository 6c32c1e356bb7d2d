import sys

from strlib.cli import main

sys.exit(main())
