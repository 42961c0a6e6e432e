"""What a column's name says about it."""

import re

LOWER = re.compile(r"loss|err(or)?s?|r?ms[l]?e|[msw]*ap?e|nll|ppl|perplexity|[wc]er|fid|brier|regret|cost|logloss|bpc")
HIGHER = re.compile(
    r"acc\d*|accuracy|(roc|pr)?auc|auroc|auprc|f1|f1score|precision|recall|r2|m?iou|dice|map\d*|bleu|rouge\w*|mcc|kappa"
    r"|ndcg|mrr|psnr|ssim|top\d|reward|return|score|correlation|pearson|spearman|likelihood"
)
UNDIRECTED = {"value", "metric", "objective", "result", "fitness"}
SETTING = {"lr", "learning", "dropout", "momentum", "decay", "weight", "coef", "lambda", "alpha", "gamma", "scale",
           "smoothing", "threshold", "every", "steps", "size", "type"}  # fmt: skip
STAGES = [{"val", "valid", "validation", "dev", "eval", "cv"}, {"test"}, set(), {"train", "training"}]
SEED = re.compile(r"(?i:(.*[\W_])?((random|rng)?seed|random[_ ]state))|.*[a-z]Seed")
FOLD = re.compile(r"(.*[\W_])?fold([_ ](id|idx|index))?", re.IGNORECASE)
STEP = re.compile(r"(.*/|_|summary\._?|global[_ ]|training_)?(step|epoch|iter|iteration)", re.IGNORECASE)


def words(name: str) -> list[str]:
    """The words of val/top1Acc are val, top1 and acc."""
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z][a-z])", " ", name).casefold())


def lower_is_better(name: str) -> bool | None:
    """None if the name does not say."""
    parts = words(name)
    if any(map(LOWER.fullmatch, parts)):
        return not {"neg", "negative"} & set(parts)
    return False if any(map(HIGHER.fullmatch, parts)) else None


def is_score(name: str) -> bool:
    """Whether it is named like a result: val_loss is, and loss_weight is not."""
    parts = set(words(name))
    return (lower_is_better(name) is not None or bool(parts & UNDIRECTED)) and not parts & SETTING


def preference(name: str) -> tuple[bool, int, bool, bool]:
    """Sorts scores: those of a known direction; validation, test, unmarked, training; then accuracy before loss."""
    parts, lower = set(words(name)), lower_is_better(name)
    stage = next((at for at, marks in enumerate(STAGES) if parts & marks), STAGES.index(set()))
    return lower is None or bool(parts & {"std", "step"}), stage, not parts & {"acc", "accuracy"}, bool(lower)
