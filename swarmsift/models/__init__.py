"""One model a file or package, behind the contract in `contract.py`."""
