"""Models of a two-valued trait, and their nested tuning.

Inside this package a trait is `signs`: int8, +1 for the commoner value, -1 for the other, and 0
for a sample that is held out. A held-out label is erased before a model sees it, so it cannot leak.

`fitted.fit_model` tunes and fits one method, and `blend` weighs several.
`methods.prepare_models` and `tuning.Nesting` fit many label vectors to the same genotypes.
"""
