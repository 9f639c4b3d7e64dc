# ALG(Ξ, Θ, K), with policy as Ξ
built_in: alg
