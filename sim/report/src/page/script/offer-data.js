// The offer rounds that views/offers.rs writes, with names for the fields of its arrays.

/**
 * @typedef {[level: number, since: number, wait: number]} PackedTimer
 * @typedef {[task: number, executor: number, partition: number, level: number, isCopy: boolean, timer: PackedTimer,
 *   executors: number[], hosts: number[], repeats: [from: number, task: number, outcome: string] | null]} PackedLaunch
 * @typedef {"locality" | "cores" | "gpus" | "profile" | "excludedForApplication" | "excludedForStage" | "excludedForTasks" |
 *   "sameHost" | "nothing"} OfferReason
 * @typedef {[reason: OfferReason, timer: PackedTimer | null, executors: number[], count: number]} PackedRefusal
 * @typedef {[waiting: number, slow: number, before: PackedTimer, after: PackedTimer | null, taken: PackedLaunch[],
 *   refused: PackedRefusal[], end: "done" | "unasked" | "idle" | "capped" | "slots" | "unplaced", figure: number | null]} PackedTurn
 * @typedef {[depth: number, rank: [tier: number, value: number | null] | null, running: number | null, id: number,
 *   turn: PackedTurn | null]} PackedPlace
 * @typedef {[kind: "tick" | "slow" | "ended" | "failed" | "submitted" | "joined" | "left", id: number | null,
 *   executor: number | null, outcome: string | null]} PackedCause
 * @typedef {[time: number, cause: PackedCause, free: [executor: number, cores: number, gpus: number | null][],
 *   executors: number, cores: number, queue: PackedPlace[], unlisted: number]} PackedRound
 * @typedef {{ name: string, policy: string, weight: number, minShare: number, parameters: Record<string, number> }} OfferPool
 * @typedef {{ stage: number, attempt: number, name: string, job: number, jobName: string, tasks: number,
 *   preferring: number, cpus: number, submitted: number }} OfferSet
 * @typedef {{ key: string, isLog: boolean, attempts: number, start: number, from: number, to: number | null,
 *   isCut: boolean, task: number | null, moment: number | null, pools: OfferPool[],
 *   executors: Record<number, [name: string, host: string]>, hosts: Record<number, string>, sets: Record<number, OfferSet>, rounds: PackedRound[] }} PackedOffers
 */

/**
 * @typedef {ReturnType<typeof readOfferTimer>} OfferTimer
 * @typedef {ReturnType<typeof readOfferTurn>} OfferTurn
 * @typedef {OfferTurn["taken"][number]} OfferLaunch
 * @typedef {OfferTurn["refused"][number]} OfferRefusal
 * @typedef {ReturnType<typeof readOfferRound>} OfferRound
 * @typedef {OfferRound["queue"][number]} OfferPlace
 * @typedef {ReturnType<typeof readOffers>} Offers
 */

/** @param {PackedTimer} timer */
function readOfferTimer([level, since, wait]) {
  return { level, since, wait };
}

/**
 * @param {PackedTurn} turn
 * @param {OfferSet} set
 * @param {PackedOffers} run
 */
function readOfferTurn([waiting, slow, before, after, taken, refused, end, figure], set, run) {
  return {
    set,
    waiting,
    slow,
    before: readOfferTimer(before),
    after: readOfferTimer(after ?? before),
    end,
    /** The pool at its cap, or a barrier stage's slots. */
    figure,
    /** It has tasks to launch, and left a core free. */
    isDeclined: refused.some(([reason]) => reason !== "nothing") || ["capped", "slots", "unplaced"].includes(end),
    taken: taken.map(([task, executor, partition, level, isCopy, timer, executors, hosts, repeats]) => ({
      task,
      set,
      executor,
      partition,
      level,
      isCopy,
      timer: readOfferTimer(timer),
      preferredExecutors: executors,
      preferredHosts: hosts.map((host) => run.hosts[host]),
      ready: repeats?.[0] ?? set.submitted,
      previous: repeats && { task: repeats[1], outcome: repeats[2] },
    })),
    refused: refused.map(([reason, timer, executors, count]) => ({ reason, timer: timer && readOfferTimer(timer), executors, count })),
  };
}

/**
 * @param {PackedRound} round
 * @param {number} index
 * @param {PackedOffers} run
 */
function readOfferRound([time, [kind, id, executor, outcome], free, executors, cores, places, unlisted], index, run) {
  const above = [run.pools[0]];
  const queue = places.map(([depth, rank, running, member, turn]) => {
    if (!turn) above[depth + 1] = run.pools[member];
    return {
      depth,
      rank: rank && { tier: rank[0], value: rank[1] },
      running,
      parent: above[depth],
      pool: turn ? null : run.pools[member],
      turn: turn && readOfferTurn(turn, run.sets[member], run),
    };
  });
  const turns = queue.flatMap((place) => place.turn ?? []);
  return {
    index,
    time,
    cause: { kind, task: id, set: kind === "submitted" ? run.sets[id ?? 0] : null, executor: executor ?? 0, outcome },
    free: free.map(([where, freeCores, gpus]) => ({ executor: where, cores: freeCores, gpus })),
    executors,
    cores,
    queue,
    turns,
    unlisted,
    launches: turns.flatMap((turn) => turn.taken),
    isDeclined: turns.some((turn) => turn.isDeclined),
  };
}

/** @param {PackedOffers} run */
export function readOffers(run) {
  const rounds = run.rounds.map((round, index) => readOfferRound(round, index, run));
  const launches = new Map(rounds.flatMap((round) => round.launches.map((launch) => [launch.task, { launch, round }])));
  return { ...run, rounds, launches };
}
