# ALG that keeps the arm with the higher mean
built_in: alg_keep
