"""How fast the quantised kernels read weights, as a share of the memory bandwidth measured in the same run."""

from tools.checkout import run_json


def run() -> None:
    for row in run_json("bench-bandwidth"):
        print(
            f"{row['kernels']}, {row['bits']} bits, {row['threads']} threads: {row['rate']:.1f} GB/s"
            f" of {row['limit']:.1f}, {row['rate'] / row['limit']:.0%}"
        )
