"""An option's default is not its value."""

import argparse, numpy as np

p = argparse.ArgumentParser()
p.add_argument("--dim", type=int, default=0)
args = p.parse_args(["--dim", "4"])
print(np.ones((2, args.dim)) @ np.ones(4))
