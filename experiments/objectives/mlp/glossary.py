"""The definitions of the network's keys and diagnoses, which the HTML report shows."""

from experiments.objectives.mlp.parameters import NETWORK_KEYS

KEYS = {declared.name: declared.metadata["about"] for declared in NETWORK_KEYS.values()}
# In --help, these are either explained by the keys next to them, or too briefly for a newcomer.
KEYS |= {
    "lr": "learning rate: how far each update moves the weights",
    "hidden": "the number of nodes in each hidden layer",
    "init": "how the starting weights are drawn",
    "init_scale": "the size of the starting weights",
}
DIAGNOSES = {
    "healthy": "No fault of training was found. A larger network may still do better.",
    "collapses": "It does well on some seeds, and falls far short on others.",
    "vanishing_gradients": "The gradient shrinks on its way back through the layers, so the first ones hardly learn.",
    "exploding_gradients": "The gradient grows on its way back through the layers, so updates wreck the first ones.",
    "identical_units": "Hidden nodes have the same weights, so they all learn the same thing.",
    "dead_units": "ReLU nodes never fire, so no error flows back through them.",
    "saturated": "Nodes sit where their activation is flat, so they hardly learn.",
    "overfit": "It does much better on the training rows than on rows that it has not seen.",
    "unstable": "The score fell back from its peak, as it does when the rate is too high.",
    "undertrained": "It was still improving when training ended, or had learnt nothing yet.",
}
TERMS = {key: f"{about[0].upper()}{about[1:]}." for key, about in KEYS.items()} | DIAGNOSES
