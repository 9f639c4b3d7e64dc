"""Kalvit and Zeevi's walk and algorithms, one reward at a time."""

import math

from plain.basics import EPS_GREEDY, choose, inline, jit, largest, mixed_draw, note, reward


@jit
def survival_trials(rng, arms, thetas, out):
    """1 for each walk that is still alive at the end of `thetas`."""
    for trial in range(len(out)):
        total, out[trial] = 0.0, 1.0
        for theta in thetas:
            total += reward(rng, arms[0, 0], arms[0, 1], arms[0, 2]) - reward(
                rng, arms[1, 0], arms[1, 1], arms[1, 2]
            )
            if abs(total) < theta:
                out[trial] = 0.0
                break


@inline
def _test(prefix, pulls, thetas, guard, n, values):
    """Whether the test fires, and whether the guard has put minus the pulls of its candidates in `values`."""
    guarded = False
    for a in range(len(pulls)):
        values[a] = -math.inf
    for a in range(len(pulls)):
        for b in range(a):
            m = int(min(pulls[a], pulls[b]))
            lead = prefix[a, m] - prefix[b, m]
            if abs(lead) < thetas[m - 1]:
                return True, False
            if guard and lead * lead < 2 * m * math.log(n):
                guarded, values[a], values[b] = True, -pulls[a], -pulls[b]
    return False, guarded


@jit
def alg_trials(
    rng, rule, setting, arms, gaps, cumulative, thetas, burn_in, guard, keep, horizon, work, prefix, out
):
    pulls, totals, wins, values, kinds = work[0], work[1], work[2], work[3], work[4]
    for trial in range(len(out)):
        played, kept, out[trial] = 0, -1, 0.0
        while played < horizon:
            for arm in range(len(pulls)):
                if arm != kept:
                    kinds[arm], pulls[arm], totals[arm], wins[arm] = (
                        mixed_draw(rng, cumulative),
                        0.0,
                        0.0,
                        0.0,
                    )
            n = pulls[kept] if kept >= 0 else 0.0
            while played < horizon:
                arm = 0
                for other in range(len(pulls)):
                    arm = other if pulls[other] < pulls[arm] else arm
                if pulls[arm] >= burn_in:
                    fires, guarded = _test(prefix, pulls, thetas, guard, n, values)
                    if fires:
                        break
                    arm = (
                        largest(rng, values)
                        if guarded
                        else choose(rng, rule, setting, n, pulls, totals, wins, values)
                    )
                kind = int(kinds[arm])
                note(
                    rng,
                    rule,
                    arm,
                    reward(rng, arms[kind, 0], arms[kind, 1], arms[kind, 2]),
                    pulls,
                    totals,
                    wins,
                )
                prefix[arm, int(pulls[arm])] = totals[arm]
                out[trial] += gaps[kind]
                played, n = played + 1, n + 1
            if keep and played < horizon:
                values[0], values[1] = totals[0] / pulls[0], totals[1] / pulls[1]
                kept = largest(rng, values)


@inline
def _etc_run(rng, arms, gaps, cumulative, separation, explore, horizon, cut, work):
    """The regret after `cut` plays of a run that is told `horizon`. `explore` is ε-greedy's c, or 0."""
    pulls, totals, wins, values, kinds = work[0], work[1], work[2], work[3], work[4]
    count, played, regret = len(pulls), 0, 0.0
    length = max(1, math.ceil(2 * math.log(horizon) / separation**2))
    while played < cut:
        m = max(1, min(length, (horizon - played) // count))
        for arm in range(count):
            kinds[arm], pulls[arm], totals[arm] = mixed_draw(rng, cumulative), m, 0.0
        for _ in range(m):
            for arm in range(min(count, cut - played)):
                kind = int(kinds[arm])
                totals[arm] += reward(rng, arms[kind, 0], arms[kind, 1], arms[kind, 2])
                played, regret = played + 1, regret + gaps[kind]
        passes = True
        for a in range(count):
            for b in range(a):
                passes &= abs(totals[a] - totals[b]) >= separation * m * (1 - 1e-12)
        if passes and not explore:
            return regret + (cut - played) * gaps[int(kinds[largest(rng, totals)])]
        for n in range(count * m, count * m + cut - played if passes else 0):
            arm = choose(rng, EPS_GREEDY, explore, n, pulls, totals, wins, values)
            kind = int(kinds[arm])
            note(
                rng,
                EPS_GREEDY,
                arm,
                reward(rng, arms[kind, 0], arms[kind, 1], arms[kind, 2]),
                pulls,
                totals,
                wins,
            )
            played, regret = played + 1, regret + gaps[kind]
    return regret


@jit
def etc_trials(rng, arms, gaps, cumulative, separation, explore, doubling, points, work, out):
    """A run for each of `points`, as a curve needs; with doubling, one run through all its phases."""
    for trial in range(len(out)):
        regret, start, horizon = 0.0, 0, 2
        while doubling and start < points[-1]:
            regret += _etc_run(
                rng,
                arms,
                gaps,
                cumulative,
                separation,
                explore,
                horizon,
                min(horizon, points[-1] - start),
                work,
            )
            start, horizon = start + horizon, 2 * horizon
        for point in range(0 if doubling else len(points)):
            regret = _etc_run(
                rng, arms, gaps, cumulative, separation, explore, points[point], points[point], work
            )
        out[trial] = regret
