package io.silt.internal.query.syntax;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.sql.QueryException;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Syntax;
import io.silt.internal.util.Micros;
import java.time.Duration;
import java.util.Optional;

/** Has DuckDB evaluate the constant parts of a query. Each method gives nothing for any other expression. */
public record Constants(Session session, Syntax syntax) {
    public static final long DAY = Micros.of(Duration.ofDays(1));

    /** DuckDB's interval. Its days are those of a calendar, which in UTC all have one length. */
    public record Interval(int months, long days, long micros) {
        /** Its length apart from the months, in microseconds. */
        public long exact() {
            return days * DAY + micros;
        }

        public long shortest() {
            return exact() + months * DAY * (months < 0 ? 31 : 28);
        }

        public long longest() {
            return exact() + months * DAY * (months < 0 ? 28 : 31);
        }
    }

    public Optional<Interval> interval(JsonNode expression) {
        return evaluate(expression, """
                SELECT months, day(span), epoch_us(span - to_months(months) - to_days(day(span)::INTEGER))
                FROM (SELECT %s::INTERVAL AS span, (year(span) * 12 + month(span))::INTEGER AS months) WHERE span IS NOT NULL""", row -> new Interval(row.getInt(1), row.getLong(2), row.getLong(3)));
    }

    /** The length of an interval without months, in microseconds. */
    public Optional<Long> micros(JsonNode expression) {
        return interval(expression).filter(span -> span.months() == 0).map(Interval::exact);
    }

    public Optional<Double> number(JsonNode expression) {
        return evaluate(expression, "SELECT %s::DOUBLE AS number WHERE isfinite(number)", row -> row.getDouble(1));
    }

    /** A timestamp, in microseconds. */
    public Optional<Long> instant(JsonNode expression) {
        return evaluate(expression, "SELECT epoch_us(%s) AS micros WHERE micros IS NOT NULL", row -> row.getLong(1));
    }

    public static Optional<String> text(JsonNode expression) {
        return Optional.ofNullable(
                Syntax.is(expression, "CONSTANT")
                        ? expression.at("/value/value").textValue()
                        : null);
    }

    private <T> Optional<T> evaluate(JsonNode expression, String query, Session.RowReader<T> reader) {
        if (!expression.isObject() || !Trees.isConstant(expression)) {
            return Optional.empty();
        }
        try {
            return session.list(query.formatted(syntax.render(Trees.named(expression, ""))), reader).stream()
                    .findFirst();
        } catch (QueryException ofAnotherType) {
            return Optional.empty();
        }
    }
}
