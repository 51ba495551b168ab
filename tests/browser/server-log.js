// A small event log of a Thrift server, with ids far from a simulation's, a killed task, a failed job and markup in every name.

import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { scratch } from "./harness.js";

export const MARKUP = "</script><img src=x onerror=alert(1)>";
const EPOCH = 1_700_000_000_000;
const SQL = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecution";
const FULL_DISK = { Reason: "ExceptionFailure", "Class Name": "java.io.IOException", Description: `disk full ${MARKUP}` };

// Each task is its index, executor, launch, time and, unless it succeeded, how it ended.
const STATEMENTS = [
  { user: "etl", pool: "batch", sent: 0, tasks: [[0, 1, 0, 1000], [1, 2, 0, 4000, { Reason: "TaskKilled" }], [1, 1, 2000, 2000]] },
  { user: `user${MARKUP}`, pool: `pool${MARKUP}`, sent: 5000, tasks: [[0, 1, 0, 2000], [1, 2, 0, 1000]] },
  { user: "etl", pool: "batch", sent: 8000, tasks: [[0, 1, 0, 2000, FULL_DISK]], failure: `Job aborted ${MARKUP}` },
];

function eventsOf({ user, pool, sent, tasks, failure }, number) {
  const [submit, group] = [EPOCH + sent + 300, `statement-${number}`];
  const end = submit + Math.max(...tasks.map(([, , launch, time]) => launch + time));
  const stage = { "Stage ID": 70 + number, "Stage Name": `run ${MARKUP}`, "Number of Tasks": tasks.at(-1)[0] + 1, "Submission Time": submit };
  const properties = { "spark.sql.execution.id": `${20 + number}`, "spark.jobGroup.id": group, "spark.scheduler.pool": pool };
  const result = failure ? { Result: "JobFailed", Exception: { Message: failure } } : { Result: "JobSucceeded" };
  return [
    { Event: "org.apache.spark.sql.hive.thriftserver.ui.SparkListenerThriftServerOperationStart", sessionId: user, userName: user, groupId: group, startTime: EPOCH + sent },
    { Event: `${SQL}Start`, executionId: 20 + number, description: `SELECT ${MARKUP}`, time: EPOCH + sent },
    { Event: "SparkListenerJobStart", "Job ID": 40 + number, "Submission Time": submit, "Stage Infos": [stage], Properties: properties },
    ...tasks.map(([index, executor, launch, time, reason = { Reason: "Success" }], at) => ({
      Event: "SparkListenerTaskEnd",
      "Stage ID": stage["Stage ID"],
      "Task End Reason": reason,
      "Task Info": {
        "Task ID": 900 + 10 * number + at, Index: index, "Launch Time": submit + launch, "Finish Time": submit + launch + time,
        "Executor ID": `${executor}`, Host: `host-${executor}`, Speculative: launch > 0,
      },
    })),
    { Event: "SparkListenerStageCompleted", "Stage Info": { ...stage, "Completion Time": end, "Failure Reason": failure } },
    { Event: "SparkListenerJobEnd", "Job ID": 40 + number, "Completion Time": end, "Job Result": result },
    { Event: `${SQL}End`, executionId: 20 + number, time: end + 200 },
  ];
}

const events = [
  { Event: "SparkListenerLogStart", "Spark Version": "3.5.3" },
  { Event: "SparkListenerEnvironmentUpdate", "Spark Properties": { "spark.master": "yarn", "spark.task.maxFailures": "1" } },
  ...[1, 2].map((id) => ({ Event: "SparkListenerExecutorAdded", Timestamp: EPOCH - 1, "Executor ID": `${id}`, "Executor Info": { Host: `host-${id}`, "Total Cores": 1 } })),
  ...STATEMENTS.flatMap(eventsOf),
];
export const SERVER_LOG = join(scratch, "server-log");
writeFileSync(SERVER_LOG, events.map((event) => `${JSON.stringify(event)}\n`).join(""));
