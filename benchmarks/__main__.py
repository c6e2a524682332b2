"""Every speed benchmark in turn: python -m benchmarks DATA [--peers PYTHON] [--mafese PYTHON]"""

from . import against_peers, features, fitness, ingest, interfaces, load, optimizers, sizes

if __name__ == "__main__":
    for benchmark in (fitness, against_peers, sizes, interfaces, features, ingest, load, optimizers):
        print(f"\n## {benchmark.__name__}")
        benchmark.main()
