"""Guessing from a column's name whether it holds a score, a seed, a fold or a step, and which direction is better."""

import re

# The words for scores where lower is better. `r?ms[l]?e` covers MSE and RMSLE, and `[msw]*ap?e` covers MAE and SMAPE.
LOWER = re.compile(r"loss|err(or)?s?|r?ms[l]?e|[msw]*ap?e|nll|ppl|perplexity|[wc]er|fid|brier|regret|cost|logloss|bpc")
# The words for scores where higher is better.
HIGHER = re.compile(
    r"acc\d*|accuracy|(roc|pr)?auc|auroc|auprc|f1|f1score|precision|recall|r2|m?iou|dice|map\d*|bleu|rouge\w*|mcc|kappa"
    r"|ndcg|mrr|psnr|ssim|top\d|reward|return|score|correlation|pearson|spearman|likelihood"
)
UNDIRECTED = {"value", "metric", "objective", "result", "fitness"}  # scores that could go either way
# These words mark a hyperparameter, even beside the word for a score, as in loss_weight.
SETTING = {"lr", "learning", "dropout", "momentum", "decay", "weight", "coef", "lambda", "alpha", "gamma", "scale",
           "smoothing", "threshold", "every", "steps", "size", "type"}  # fmt: skip
# The words for each split, from the best one to rank on to the worst. The empty set is for a name without any.
SPLIT_WORDS = [{"val", "valid", "validation", "dev", "eval", "cv"}, {"test"}, set(), {"train", "training"}]
# Such as seed, params_seed, random_state or dataSeed.
SEED = re.compile(r"(?i:(.*[\W_])?((random|rng)?seed|random[_ ]state))|.*[a-z]Seed")
# Such as fold, cv_fold or fold_idx.
FOLD = re.compile(r"(.*[\W_])?fold([_ ](id|idx|index))?", re.IGNORECASE)
# Such as epoch, _step, trainer/global_step or training_iteration, but not max_iter.
STEP = re.compile(r"(.*/|_|summary\._?|global[_ ]|training_)?(step|epoch|iter|iteration)", re.IGNORECASE)
STATE = re.compile(r"(.*[\W_])?(state|status)", re.IGNORECASE)  # such as State or run_status
RUN_ID = re.compile(r"(trial|run)([_ ]?(id|name|number))?|id|name|version", re.IGNORECASE)  # such as trial or Run ID
# The settings of scikit-learn and Lightning in which 1 is a count and means one, and 1.0 is a share and means all.
COUNT_OR_SHARE = re.compile(
    r"(.*[\W_])?(max_(features|samples)|min_samples(_split|_leaf)?|m(in|ax)_df|n_features_to_select|min_frequency"
    r"|limit_\w+_batches|val_check_interval|overfit_batches)",
    re.IGNORECASE,
)
PLACE = {"path", "dir", "directory", "folder", "file", "filename", "url", "uri", "name", "id"}
INPUT = {"pretrained", "init", "load", "resume", "base", "teacher", "data", "dataset", "input"}
# The words of a column that a run fills in, such as output_dir, best_epoch, train_time or hostname.
OUTPUT = re.compile(
    rf"(.* )?((out|output|save|saved|log|logging|run|job|results?|artifacts?|best|work) (model )?({'|'.join(PLACE)})"
    r"|(out|log|save|work)dir|(best|stopped|last) (epoch|step|iter|iteration|checkpoint|ckpt)( path)?|early stopped"
    r"|(epochs|steps) (run|trained|completed)|(train|training|fit|eval|wall|start|end|elapsed) time( \w+)?"
    r"|peak (\w+ )?mem\w*( \w+)?|timestamp|host|hostname|pid)"
)


def words(name: str) -> list[str]:
    """Split a name at punctuation and at camel case, into lower-case words.

    Example:
        >>> words("val/top1Acc")
        ['val', 'top1', 'acc']
    """
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z][a-z])", " ", name)
    return re.findall(r"[a-z0-9]+", spaced.casefold())


def lower_is_better(name: str) -> bool | None:
    """Whether a score of this name should be minimised. None if the name does not say.

    Example:
        >>> [lower_is_better(name) for name in ("val_loss", "neg_log_loss", "accuracy", "value")]
        [True, False, False, None]
    """
    parts = words(name)
    if any(map(LOWER.fullmatch, parts)):
        return not {"neg", "negative"} & set(parts)
    return False if any(map(HIGHER.fullmatch, parts)) else None


def is_score(name: str) -> bool:
    """Whether it is named like a result: val_loss is, and loss_weight is not."""
    parts = set(words(name))
    return (lower_is_better(name) is not None or bool(parts & UNDIRECTED)) and not parts & SETTING


def is_output(name: str) -> bool:
    """Whether it is named like something that a run writes, other than a score. output_dir is, and max_fit_time not."""
    parts = words(name)
    return bool(OUTPUT.fullmatch(" ".join(parts))) and not {"max", "min", "limit", *INPUT} & set(parts)


def is_loss(name: str) -> bool:
    """Whether it plainly names a loss or an error."""
    return is_score(name) and bool(lower_is_better(name))


def preference(name: str) -> tuple[bool, int, bool, bool]:
    """For `sorted`, to put first the score that a user most likely wants to rank on.

    Scores with a known direction come first. Ties are broken by the split, and then accuracy comes before loss.

    Example:
        >>> sorted(["train_acc", "value", "val_loss", "val_acc"], key=preference)
        ['val_acc', 'val_loss', 'train_acc', 'value']
    """
    parts = set(words(name))
    lower = lower_is_better(name)
    is_doubtful = lower is None or bool(parts & {"std", "step"})
    split = next((index for index, marks in enumerate(SPLIT_WORDS) if parts & marks), SPLIT_WORDS.index(set()))
    is_accuracy = bool(parts & {"acc", "accuracy"})
    return is_doubtful, split, not is_accuracy, bool(lower)
