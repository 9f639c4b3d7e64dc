# ETC-∞, told the horizon and the separation δ
built_in: etc
