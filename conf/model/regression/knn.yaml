# k nearest neighbours
_target_: sklearn.neighbors.KNeighborsRegressor
