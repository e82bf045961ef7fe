package io.silt.internal.query.join;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.operator.join.JoinType;
import io.silt.internal.query.relation.Scope;
import io.silt.internal.query.syntax.Refusal;
import io.silt.internal.query.syntax.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A join as it is written: its type, and what USING and NATURAL mean for its conditions and its names. */
public record JoinClause(JsonNode node, JoinType type) {
    public static JoinClause of(JsonNode node) {
        if (node.path("ref_type").asText().equals("POSITIONAL")) {
            throw new Refusal(node, "the rows of a stream have no position. Join ON a key");
        }
        String type = node.path("join_type").asText();
        return new JoinClause(node, type.equals("OUTER") ? JoinType.FULL : JoinType.valueOf(type));
    }

    public boolean isAsof() {
        return node.path("ref_type").asText().equals("ASOF");
    }

    private List<String> sharedColumns(List<Scope.Name> left, List<Scope.Name> right) {
        return node.path("ref_type").asText().equals("NATURAL")
                ? left.stream()
                        .filter(name -> name.visibility() == Scope.Visibility.SHOWN
                                && find(right, name.column()).isPresent())
                        .map(Scope.Name::column)
                        .toList()
                : Trees.texts(node.path("using_columns"));
    }

    private static Optional<Scope.Name> find(List<Scope.Name> names, String column) {
        return names.stream()
                .filter(name -> name.visibility() == Scope.Visibility.SHOWN
                        && name.column().equalsIgnoreCase(column))
                .findFirst();
    }

    /** All that a pair must meet, in resolved expressions. */
    public List<JsonNode> conditions(List<Scope.Name> left, List<Scope.Name> right, UnaryOperator<JsonNode> resolve) {
        List<String> shared = sharedColumns(left, right);
        Stream<JsonNode> comparisons = IntStream.range(0, shared.size())
                .mapToObj(i -> Trees.compare(
                        isAsof() && i == shared.size() - 1 ? "COMPARE_GREATERTHANOREQUALTO" : "COMPARE_EQUAL",
                        find(left, shared.get(i)).orElseThrow().value(),
                        find(right, shared.get(i)).orElseThrow().value()));
        return Stream.concat(
                        comparisons,
                        Trees.conjuncts(node.path("condition")).stream().map(resolve))
                .toList();
    }

    /** The names of the joined rows. A column that both sides share is shown once, in the place of the left one. */
    public List<Scope.Name> names(List<Scope.Name> left, List<Scope.Name> right) {
        if (!type.writesPairs()) {
            return left;
        }
        List<Scope.Name> names = new ArrayList<>(left);
        names.addAll(right);
        for (String column : sharedColumns(left, right)) {
            Scope.Name ofLeft = find(left, column).orElseThrow();
            Scope.Name ofRight = find(right, column).orElseThrow();
            JsonNode value =
                    switch (type) {
                        case RIGHT -> ofRight.value();
                        case FULL -> Trees.coalesce(ofLeft.value(), ofRight.value());
                        default -> ofLeft.value();
                    };
            int place = names.indexOf(ofLeft);
            names.replaceAll(name -> name.equals(ofLeft) || name.equals(ofRight)
                    ? name.with(name.value(), Scope.Visibility.QUALIFIED)
                    : name);
            names.add(place, new Scope.Name("", ofLeft.column(), value, Scope.Visibility.SHOWN));
        }
        return names;
    }
}
