"""Published weights, where they can be had."""

from pathlib import Path

from huggingface_hub import snapshot_download


def download(repository: str, needed: list[str], only_those: bool = False) -> Path | str:
    """The folder, or why there is none."""
    try:
        folder = Path(snapshot_download(repository, allow_patterns=needed if only_those else None))
    except OSError as error:
        return f"{type(error).__name__}: {str(error).strip().splitlines()[0]}"
    return folder if all((folder / name).exists() for name in needed) else "the hub gave only part of it"
