"""The command `mlp-sweep reproduce`: test every claim of the two articles from which the project grew."""

from contextlib import closing
from pathlib import Path

from experiments.cli.argument_parser import new_parser
from experiments.storage import folder_publishing


def main() -> None:
    parser = new_parser("reproduce")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: results/articles, or results/articles-quick")
    parser.add_argument("--quick", action="store_true", help="fewer seeds and epochs, for a preview")
    parser.add_argument("--results", type=Path, metavar="DIR", help="the store's folder; default: results, or --out")
    parser.add_argument("--n-jobs", type=int, default=-1, metavar="N", help="worker processes; default: every core")
    arguments = parser.parse_args()
    out = arguments.out or Path("results", "articles-quick" if arguments.quick else "articles")
    folder_publishing.check_writable(out, ("claims.csv", "README.md", "report.html", "summaries/*.csv"))
    folder_publishing.check_no_sweep(out)
    # These are slow to import, so --help and bad flags are dealt with first.
    from experiments.articles import grids, write_up
    from experiments.reporting.progress_bar import ProgressBar
    from experiments.reporting.terminal import show_table

    results = arguments.results or arguments.out or Path("results")
    try:
        with closing(ProgressBar()) as progress:
            sweeps = grids.run_designs(results, arguments.quick, arguments.n_jobs, progress)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("Stopped. Finished trials are stored: run the same command to resume.") from None
    for sweep in sweeps.values():
        if causes := sweep.trials.query("status == 'failed'")["evidence"].tolist():
            raise SystemExit(f"Error: a trial failed: {causes[0]}\nThe same command tries it again.")
    claims = write_up.evaluate_claims(sweeps)
    folder_publishing.publish(out, write_up.output_files(claims, sweeps, arguments.quick))
    rows = [
        [row.id, row.claim, row.article, f"{row.measured:.1f} {row.unit}", row.verdict] for row in claims.itertuples()
    ]
    show_table(["id", "claim", "article", "measured", "verdict"], rows)
    if arguments.quick:
        print(grids.SHORTENED)
    print(f"Results: {out / 'report.html'}")
