"""Prints, as JSON, the version of each named package that is installed."""

import json
import sys
from importlib import metadata

if __name__ == "__main__":
    installed = {name: found.version for name in sys.argv[1:] for found in metadata.distributions(name=name)}
    print(json.dumps(installed))
