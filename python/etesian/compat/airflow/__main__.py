"""`python -m airflow`, and the script that Apache Airflow installs, run etesian's command."""

import os
import sys

from etesian.client import engine


def main() -> None:
    command = engine.executable()
    os.execvp(command, [command, *sys.argv[1:]])


if __name__ == "__main__":
    main()
