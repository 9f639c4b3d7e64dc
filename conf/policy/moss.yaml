# anytime MOSS
_target_: banditsweep.engine.policies.moss.MOSS
