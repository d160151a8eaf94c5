"""What every benchmark's command line has."""

import argparse
import os
from pathlib import Path


def executable(text: str) -> Path:
    if not (os.path.isfile(text) and os.access(text, os.X_OK)):
        raise argparse.ArgumentTypeError(f"{text} is not an executable file")
    return Path(text).absolute()


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--etesian", type=executable, required=True, metavar="PATH", help="the etesian command")
    return parser
