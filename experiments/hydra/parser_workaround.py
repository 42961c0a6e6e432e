"""A workaround for Hydra 1.3 under `python -O`, where it cannot parse overrides such as range(1,3) and {a:1}.

Its parser skips the bracket of a call and the colon of a dict inside assert statements, which -O removes.
"""

import sys
from typing import Any

import hydra
from hydra.core.override_parser import overrides_parser
from hydra.core.override_parser.overrides_visitor import HydraOverrideVisitor


class _SkippingVisitor(HydraOverrideVisitor):
    def visitFunction(self, ctx: Any) -> Any:
        return super().visitFunction(_without_second_token(ctx))

    def visitDictKeyValuePair(self, ctx: Any) -> Any:
        return super().visitDictKeyValuePair(_without_second_token(ctx))


def _without_second_token(node: Any) -> Any:
    """Only `getChildren` loses the token, so that the node's text stays whole for error messages."""
    first, _, *rest = node.children
    node.getChildren = lambda: iter([first, *rest])
    return node


def repair_parser() -> None:
    """Do nothing unless the fault applies."""
    if sys.flags.optimize and hydra.__version__.startswith("1.3."):
        vars(overrides_parser)["HydraOverrideVisitor"] = _SkippingVisitor
