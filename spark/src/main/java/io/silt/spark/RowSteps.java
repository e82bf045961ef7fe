package io.silt.spark;

import static org.apache.spark.sql.functions.array;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count_if;
import static org.apache.spark.sql.functions.explode;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.from_json;
import static org.apache.spark.sql.functions.json_object_keys;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.not;
import static org.apache.spark.sql.functions.raise_error;
import static org.apache.spark.sql.functions.when;

import io.silt.internal.pipeline.step.Expectation;
import io.silt.internal.pipeline.step.ParseSpec;
import io.silt.internal.schema.RawTables;
import java.util.Map;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;

/** The steps that need no state. Rows that Silt would quarantine are dropped. */
final class RowSteps {
    private static final String RESCUED = "_rescued";

    private RowSteps() {}

    static Dataset<Row> parse(Dataset<Row> raw, ParseSpec parse) {
        Column body = col(RawTables.BODY).cast("string");
        Column records = when(body.rlike("^\\s*\\["), from_json(body, DataTypes.createArrayType(DataTypes.StringType)))
                .otherwise(array(body));
        Column typed = from_json(
                col("text"),
                SparkSql.struct(parse.columns()).add(RESCUED, DataTypes.StringType),
                Map.of(
                        "columnNameOfCorruptRecord",
                        RESCUED,
                        "timeZone",
                        parse.timeZone().getId()));
        // A generator keeps the optimiser from parsing the text once more for each filter and column.
        return raw.select(explode(records).as("text"))
                .select(col("text"), explode(array(typed)).as("record"))
                .where(col("record")
                        .isNotNull()
                        .and(col("record." + RESCUED)
                                .isNull()
                                .or(json_object_keys(col("text")).isNotNull())))
                .select("record.*");
    }

    static Dataset<Row> sql(Dataset<Row> input, String query) {
        input.createOrReplaceTempView("input");
        try {
            return input.sparkSession().sql(query);
        } finally {
            input.sparkSession().catalog().dropTempView("input");
        }
    }

    static Dataset<Row> expect(Dataset<Row> rows, Expectation expectation) {
        Column met = coalesce(expr(expectation.check()), lit(false));
        return switch (expectation.onViolation()) {
            case QUARANTINE -> rows.where(met);
            case WARN -> rows.observe(expectation.name(), count_if(not(met)).as("violations"));
            case FAIL ->
                rows.where(when(met, true)
                        .otherwise(raise_error(lit("A row does not meet the expectation '%s' (%s)."
                                .formatted(expectation.name(), expectation.check())))));
        };
    }
}
