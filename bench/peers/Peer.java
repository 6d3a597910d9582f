import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.*;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.*;
import org.apache.flink.table.api.*;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** Runs a JSON list of jobs on Apache Flink at parallelism 1. `select` writes rows, `time` prints a run time. */
public class Peer {
  static final ObjectMapper JSON = new ObjectMapper();
  static final DateTimeFormatter ISO =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'").withZone(ZoneOffset.UTC);

  public static void main(String[] args) throws Exception {
    for (JsonNode job : JSON.readTree(Path.of(args[0]).toFile())) {
      switch (job.get("kind").asText()) {
        case "select" -> select(job);
        case "time" -> time(job);
        default -> throw new IllegalArgumentException("unknown kind: " + job.get("kind"));
      }
    }
    System.exit(0);
  }

  static TableEnvironment tables(JsonNode job) {
    Configuration config = new Configuration();
    config.setString("parallelism.default", "1");
    config.setString("table.local-time-zone", "UTC");
    config.setString("pipeline.object-reuse", "true");
    job.path("config").fields().forEachRemaining(e -> config.setString(e.getKey(), e.getValue().asText()));
    TableEnvironment env = TableEnvironment.create(config);
    for (JsonNode statement : job.get("setup")) env.executeSql(statement.asText());
    return env;
  }

  static void select(JsonNode job) throws Exception {
    try (var rows = tables(job).executeSql(job.get("sql").asText()).collect();
        var out = new PrintWriter(job.get("out").asText(), "UTF-8")) {
      while (rows.hasNext()) {
        Row row = rows.next();
        if (row.getKind() != RowKind.INSERT) throw new IllegalStateException("not append-only: " + row);
        out.println(JSON.writeValueAsString(plain(row)));
      }
    }
  }

  static Object plain(Object value) {
    if (value instanceof LocalDateTime time) return ISO.format(time.toInstant(ZoneOffset.UTC));
    if (value instanceof java.time.Instant time) return ISO.format(time);
    if (!(value instanceof Row row)) return value;
    Map<String, Object> fields = new LinkedHashMap<>();
    for (String name : row.getFieldNames(true)) fields.put(name, plain(row.getField(name)));
    return fields;
  }

  /** Prints the job's own run time, which leaves out JVM start-up and planning. */
  static void time(JsonNode job) throws Exception {
    JobExecutionResult result =
        tables(job).executeSql(job.get("sql").asText()).getJobClient().get().getJobExecutionResult().get();
    System.out.println(JSON.writeValueAsString(Map.of("name", job.get("name"), "ms", result.getNetRuntime())));
  }
}
