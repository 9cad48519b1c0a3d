import { type Layout, type Pair, type PlannedWorkload, type Setup, type Slot, USER_APP } from "./plan.ts";
import { distinct } from "./setups.ts";

/** With more, a cycle of turns outlasts the machine's swings, and the servers need over a gigabyte. */
export const MAX_GROUP = 12;

/**
 * Groups for setups that all run the same workloads. Warm-up is most of a round, so built-in apps serve all their
 * workloads from one process. A user's routes may differ a thousandfold in cost, and get a process each.
 */
export function groupsOf(setups: Setup[], workloads: PlannedWorkload[]): Slot[][] {
  const names = workloads.map((workload) => workload.name);
  const apart =
    setups.some((setup) => setup.app === USER_APP) || workloads.some((workload) => workload.kind === "user");
  return (apart ? names.map((name) => [name]) : [names]).map((heats) =>
    setups.map((setup) => ({ setup: setup.id, heats })),
  );
}

/** Packs families of setups into groups, keeping each family whole where it fits. The reference joins every group. */
export function packSetups(families: Setup[][], reference: Setup | undefined): Setup[][] {
  if (families.flat().length <= MAX_GROUP) return [families.flat()];
  const room = MAX_GROUP - 1;
  const packed: Setup[][] = [];
  for (const family of families.map((members) => members.filter((setup) => setup !== reference))) {
    for (let start = 0; start < family.length; start += room) {
      const part = family.slice(start, start + room);
      const last = packed.at(-1);
      if (last && last.length + part.length <= room) last.push(...part);
      else packed.push(part);
    }
  }
  return packed.map((members) => (reference ? [reference, ...members] : members));
}

/**
 * Later rounds deal each group of the first evenly over new ones, so that many chains of shared turns join any two
 * setups, and no reference is needed. A hash sets the order, which keeps it the same when a run is resumed.
 */
export function groupsInRound({ groups, regroup }: Layout, round: number): Slot[][] {
  if (!regroup || round === 0 || groups.length === 1) return groups;
  const lot = ({ setup }: Slot): string => Bun.SHA256.hash(`${round} ${setup}`, "hex");
  const shuffled = groups.flatMap((group) => group.toSorted((a, b) => (lot(a) < lot(b) ? -1 : 1)));
  const deck = distinct(shuffled, ({ setup }) => setup);
  const count = Math.ceil(deck.length / MAX_GROUP);
  return Array.from({ length: count }, (_, hand) => deck.filter((_, at) => at % count === hand));
}

export function pairUp(
  kind: Pair["kind"],
  baseline: Setup | undefined,
  candidates: Setup[],
  workloads: PlannedWorkload[],
): Pair[] {
  if (!baseline) return [];
  return candidates
    .filter((candidate) => candidate !== baseline)
    .flatMap((candidate) =>
      workloads.map(({ name: workload }) => ({
        kind,
        baseline: { setup: baseline.id, workload },
        candidate: { setup: candidate.id, workload },
      })),
    );
}

/** Reversed in every other round and rotated across them, so that no member always follows the same other. */
export function orderInRound<T>(members: T[], round: number, rounds: number): T[] {
  const stride = Math.max(1, Math.floor(members.length / Math.ceil(rounds / 2)));
  const offset = members.length > 2 ? (Math.floor(round / 2) * stride) % members.length : 0;
  const rotated = [...members.slice(offset), ...members.slice(0, offset)];
  return round % 2 === 1 ? rotated.reverse() : rotated;
}
