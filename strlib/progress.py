"""Progress bars for work that may take long."""

import os
from typing import Any

from tqdm import tqdm

from strlib.files import IN_A_RUN


def progress(items: Any = None, **options: Any) -> tqdm:
    """It appears after five seconds. In a run nobody sees it move, and it would litter the page."""
    return tqdm(items, delay=5, disable=IN_A_RUN in os.environ, **options)
