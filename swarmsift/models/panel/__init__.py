"""Three quick models that between them see what most models can: a line, a smooth surface, and steps.

They are fitted by least squares, to classes and to numbers alike, in a millisecond or two. `auto` ranks features by
them. None is ever delivered.
"""
