"""One search method a file, named as users call it.

Lower fitness is better. The symbols are the papers': N is the population, D the number of features or coordinates,
S the number of selected features, t = 1..T the iteration (`t` and `last` in the code), g the best position so far,
and r a fresh uniform draw in [0, 1). A population is an (N, D) array.

The order of the random draws is part of a method: changing it changes what a seed gives.
"""
