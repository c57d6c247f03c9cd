# Add synthetic minority rows (Chawla et al. 2002), as SMOTE-NC with categories
_target_: imblearn.over_sampling.SMOTE
k_neighbors: 5 # reduced where a fold has too few events
