"""A generated network with known parameters, for the demo, the tests and the benchmarks."""

from midmod.synthetic.network import Network, generate
from midmod.synthetic.settings import Burst, Settings, Topic
from midmod.synthetic.truth import Truth

__all__ = ["Burst", "Network", "Settings", "Topic", "Truth", "generate"]
