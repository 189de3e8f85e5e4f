import re
import subprocess


def ours(benchmark, shape, sides, *options):
    """MULTIGRID's iterations to 1e-10, and its seconds to set up and to solve."""
    command = [benchmark, *options, "--sides", sides, "--set", "poisson.tolerance=1e-10", "--cells", *map(str, shape)]
    found = re.search(
        r"(\d+) iterations.*set-up +(\S+) ms +solve +(\S+) ms", subprocess.check_output(command, text=True)
    )
    return int(found[1]), float(found[2]) / 1e3, float(found[3]) / 1e3
