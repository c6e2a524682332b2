"""Every speed benchmark in turn: python -m benchmarks DATA [--peers PYTHON] [--mafese PYTHON]"""

from . import against_peers, fitness, ingest, interfaces, load, optimizers, sizes

if __name__ == "__main__":
    for benchmark in (fitness, against_peers, sizes, interfaces, ingest, load, optimizers):
        print(f"\n## {benchmark.__name__}")
        benchmark.main()
