"""Building a virtualenv, with pip or uv."""

from __future__ import annotations

import os
import shutil
import site
import sys
import sysconfig
from collections.abc import Collection, Sequence
from pathlib import Path

from etesian.config.configuration import conf
from etesian.exceptions import AirflowConfigException, AirflowException
from etesian.hooks.subprocess import SubprocessHook


def _uses_uv() -> bool:
    method = conf.get("standard", "venv_install_method", fallback="auto").lower() or "auto"
    if method not in ("auto", "pip", "uv"):
        raise AirflowConfigException(f"[standard] venv_install_method must be auto, pip or uv, not {method!r}")
    return method == "uv" or (method == "auto" and shutil.which("uv") is not None)


def _index_variables(index_urls: Collection[str] | None) -> dict[str, str]:
    """An index's address may hold a password, so it stays off the logged command line."""
    if not index_urls:
        return {}
    first, *rest = index_urls
    others = " ".join(rest)
    for_uv = {"UV_DEFAULT_INDEX": first, **({"UV_INDEX": others} if others else {})}
    return {"PIP_INDEX_URL": first, "PIP_EXTRA_INDEX_URL": others, **for_uv}


def prepare_virtualenv(
    venv_directory: str | Path,
    python_bin: str,
    system_site_packages: bool,
    requirements: Sequence[str] | None = None,
    requirements_file_path: str | None = None,
    pip_install_options: Sequence[str] | None = None,
    index_urls: Collection[str] | None = None,
) -> str:
    """Returns the new interpreter."""
    if requirements is not None and requirements_file_path is not None:
        raise ValueError("give requirements or requirements_file_path, not both")
    environment = {**os.environ, **_index_variables(index_urls)}

    def step(doing: str, *command: str) -> None:
        ended = SubprocessHook().run_command(command, environment, cwd=os.getcwd())
        if ended.exit_code != 0:
            raise AirflowException(f"{doing} failed: {ended.output}")

    python, listing = f"{venv_directory}/bin/python", requirements_file_path or f"{venv_directory}/requirements.txt"
    installs = bool(requirements or (requirements_file_path and Path(listing).read_text(encoding="utf-8").strip()))
    options = [*(pip_install_options or ()), *["--no-index"] * (index_urls is not None and not index_urls)]
    if _uses_uv():
        # Seeding downloads pip, for functions that run it.
        seed = ["--seed"] * (installs and "--no-index" not in options)
        create = ["uv", "venv", "--allow-existing", "--python", python_bin, *seed]
        install = ["uv", "pip", "install", "--python", python]
    else:
        create = [python_bin, "-m", "venv", *["--without-pip"] * (not installs)]
        install = [python, "-m", "pip", "install"]
    shared = ["--system-site-packages"] * bool(system_site_packages)
    step("creating the virtualenv", *create, *shared, str(venv_directory))
    if requirements:
        Path(listing).write_text("\n".join(requirements), encoding="utf-8")
    if installs:
        step("installing the requirements", *install, *options, "-r", listing)
    if system_site_packages:
        _add_own_packages(venv_directory)
    return python


def _add_own_packages(folder: str | Path) -> None:
    """If etesian is in a virtualenv itself, "the system's packages" are meant to include that one's.

    They come after the requirements, and only for the same release of Python, which alone has this folder.
    """
    packages = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": str(folder)}))
    if sys.prefix != sys.base_prefix and packages.is_dir():
        (packages / "etesian_site.pth").write_text("\n".join(site.getsitepackages([sys.prefix])), encoding="utf-8")


def is_venv_installed() -> bool:
    """Airflow 2 needed the `virtualenv` package. We use `venv`, which comes with Python."""
    return True
