import { Matrix, pseudoInverse } from "ml-matrix";
import { mean, sum } from "simple-statistics";
import { type CellKey, must } from "../plan/plan.ts";
import { freedomOfSum, type Spread } from "./statistics.ts";

/** The log of one figure of a cell, and the heat in which it took turns with others. */
export interface Reading extends CellKey {
  heat: string;
  /** The heats of one group are served by the same processes. */
  group: string;
  round: number;
  log: number;
}

const ROUNDING = 1e-9;

interface Term extends Reading {
  /** The reading's place among those of its workload. */
  at: number;
  /** The machine's speed in the reading's heat, on a scale that linked setups share. */
  speed: number;
  residual: number;
  /** The part of a degree of freedom that the fit left in the residual. */
  freedom: number;
}

/** Least squares for one workload: a reading is its setup's level, plus its heat's speed, plus noise. */
class WorkloadFit {
  readonly terms: Term[];
  private readonly bySetup: Map<string, Term[]>;
  private readonly rows: Map<string, number>;
  /** A row for each setup: the weight of each reading in its level. */
  private readonly weights: Matrix;
  private readonly levels: Matrix;
  private readonly projection: Matrix;

  constructor(readings: Reading[]) {
    const setups = [...new Set(readings.map(({ setup }) => setup))];
    this.rows = new Map(setups.map((setup, row) => [setup, row]));
    const heats = Map.groupBy(readings, ({ heat }) => heat);
    const rivalsOf = ({ heat }: Reading): Reading[] => heats.get(heat) ?? [];
    // Taking each heat's mean out of its readings leaves only the levels to solve for.
    const design = new Matrix(
      readings.map((reading) => {
        const rivals = new Set(rivalsOf(reading).map(({ setup }) => setup));
        return setups.map((setup) => Number(setup === reading.setup) - Number(rivals.has(setup)) / rivals.size);
      }),
    );
    this.weights = pseudoInverse(design, ROUNDING);
    this.levels = this.weights.mmul(Matrix.columnVector(readings.map(({ log }) => log)));
    this.projection = this.weights.mmul(design);
    const aboveLevel = ({ setup, log }: Reading): number => log - this.level(setup);
    this.terms = readings.map((reading, at) => {
      const rivals = rivalsOf(reading);
      const speed = mean(rivals.map(aboveLevel));
      const leverage = 1 / rivals.length + design.getRowVector(at).dot(this.weights.getColumnVector(at));
      return { ...reading, at, speed, residual: aboveLevel(reading) - speed, freedom: 1 - leverage };
    });
    this.bySetup = Map.groupBy(this.terms, ({ setup }) => setup);
  }

  private row(setup: string): number {
    return must(this.rows.get(setup), setup);
  }

  level(setup: string): number {
    return this.levels.get(this.row(setup), 0);
  }

  rounds(setup: string): number {
    return new Set(this.bySetup.get(setup)?.map(({ round }) => round)).size;
  }

  /** Whether a chain of shared heats joins two setups. The projection is -1/n between any two of n that are joined. */
  links(one: string, other: string): boolean {
    if (!this.rows.has(one) || !this.rows.has(other)) return false;
    return one === other || this.projection.get(this.row(one), this.row(other)) < -ROUNDING;
  }

  /** Each heat's speed, above the mean of the heats that it can be set against. */
  drifts(): [heat: string, drift: number][] {
    return [...this.bySetup].flatMap(([setup, own]) => {
      const usual = mean(this.terms.filter((term) => this.links(setup, term.setup)).map(({ speed }) => speed));
      return own.map(({ heat, speed }): [string, number] => [heat, speed - usual]);
    });
  }

  /** The part of each setup's variance that enters the difference of two levels. */
  shares(baseline: string, candidate: string): { setup: string; share: number }[] {
    const [from, to] = [this.row(baseline), this.row(candidate)];
    const squared = ({ at }: Term): number => (this.weights.get(to, at) - this.weights.get(from, at)) ** 2;
    return [...this.bySetup]
      .map(([setup, own]) => ({ setup, share: sum(own.map(squared)) }))
      .filter(({ share }) => share > ROUNDING);
  }
}

/**
 * A process that is lucky in one workload is often lucky in all, and then they say less about its noise than their
 * number suggests. This is by how many times: 1 + (workloads - 1) × the square of their residuals' correlation.
 */
function redundancy(terms: Term[]): number {
  const processes = [...Map.groupBy(terms, ({ setup, group }) => `${setup}\n${group}`).values()].map((own) => {
    const squares = sum(own.map(({ residual }) => residual ** 2));
    return { others: own.length - 1, squares, products: sum(own.map(({ residual }) => residual)) ** 2 - squares };
  });
  const correlation =
    sum(processes.map(({ products }) => products)) / sum(processes.map(({ others, squares }) => others * squares));
  return 1 + Math.max(0, ...processes.map(({ others }) => others)) * (correlation || 0) ** 2;
}

/**
 * One figure over a whole matrix, whose groups differ from round to round. A few rounds say little about one cell's
 * noise, so a setup's is taken from all its workloads. fit.test.ts simulates the coverage.
 */
export class MatrixFit {
  private readonly fits: Map<string, WorkloadFit>;
  private readonly noise: Map<string, { variance: number; freedom: number }>;
  private readonly drifts: Map<string, number>;

  constructor(readings: Reading[]) {
    const byWorkload = Map.groupBy(readings, ({ workload }) => workload);
    this.fits = new Map([...byWorkload].map(([workload, some]) => [workload, new WorkloadFit(some)]));
    const fits = [...this.fits.values()];
    const terms = fits.flatMap((fit) => fit.terms);
    const repeats = redundancy(terms);
    this.noise = new Map(
      [...Map.groupBy(terms, ({ setup }) => setup)].map(([setup, own]) => {
        const freedom = sum(own.map((term) => term.freedom));
        return [
          setup,
          { variance: sum(own.map(({ residual }) => residual ** 2)) / freedom, freedom: freedom / repeats },
        ];
      }),
    );
    this.drifts = new Map(fits.flatMap((fit) => fit.drifts()));
  }

  /** How far the machine's speed in a heat put its logs above where the run's mean speed would have. */
  drift(heat: string): number {
    return this.drifts.get(heat) ?? 0;
  }

  /** The log of candidate over baseline, with Welch and Satterthwaite's degrees of freedom. */
  logRatio(workload: string, baseline: string, candidate: string): Spread | undefined {
    const fit = this.fits.get(workload);
    if (!fit?.links(baseline, candidate)) return undefined;
    const centre = fit.level(candidate) - fit.level(baseline);
    const count = Math.min(fit.rounds(baseline), fit.rounds(candidate));
    const parts = fit.shares(baseline, candidate).map(({ setup, share }) => {
      const { variance, freedom } = must(this.noise.get(setup), setup);
      return { variance: share * variance, freedom };
    });
    if (count < 2 || parts.some(({ freedom }) => freedom < ROUNDING))
      return { mean: centre, sd: null, count, freedom: 0 };
    const variance = sum(parts.map((part) => part.variance));
    // Pairing the two by round would give this many.
    const freedom = Math.max(freedomOfSum(parts) || 0, count - 1);
    return { mean: centre, sd: Math.sqrt(variance * count), count, freedom };
  }
}
