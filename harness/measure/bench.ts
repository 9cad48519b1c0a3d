import type { Target } from "../launch/target.ts";
import type { Plan } from "../plan/plan.ts";
import type { Workload } from "../plan/workloads.ts";
import type { Cores } from "../platform/cores.ts";
import type { Generator } from "../tools/generator.ts";

/** Everything that measuring needs, installed and ready. */
export interface Bench {
  plan: Plan;
  cores: Cores;
  /** By setup id. A setup that cannot run has none. */
  targets: Map<string, Target>;
  workloads: Map<string, Workload>;
  /** Each is null in a run that does not use it. */
  generator: Generator | null;
  hyperfinePath: string | null;
}
