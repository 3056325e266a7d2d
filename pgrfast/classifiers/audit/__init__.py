"""The audit's decision rule: from distances and recorded labels to the chance of each species."""
