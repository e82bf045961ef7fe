package io.silt.internal.status.report;

import io.silt.internal.status.Inspection;
import io.silt.internal.status.StatusText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Draws which table reads which, each a column to the right of its inputs. */
final class Graph {
    private static final int WIDTH = 210;
    private static final int HEIGHT = 56;
    private static final int COLUMN = WIDTH + 60;
    private static final int ROW = HEIGHT + 20;
    private static final int LABEL_LENGTH = 24;

    private record Place(int column, int row) {
        int left() {
            return column * COLUMN + 2;
        }

        int top() {
            return row * ROW + 2;
        }
    }

    private final Map<String, Place> places = new HashMap<>();
    private final Map<Integer, Integer> rowsByColumn = new HashMap<>();
    private final List<Html> edges = new ArrayList<>();
    private final List<Html> boxes = new ArrayList<>();

    private Graph() {}

    static Html of(List<Inspection.Table> tables) {
        Graph graph = new Graph();
        tables.forEach(graph::add);
        int rows = graph.rowsByColumn.values().stream().reduce(1, Math::max);
        return Html.of(
                "<svg width='%s' height='%s' role='img' aria-label='Which table reads which'>%s%s</svg>",
                Math.max(0, graph.rowsByColumn.size() - 1) * COLUMN + WIDTH + 4,
                (rows - 1) * ROW + HEIGHT + 4,
                Html.all(graph.edges.stream()),
                Html.all(graph.boxes.stream()));
    }

    private void add(Inspection.Table table) {
        int column = table.inputs().stream()
                .mapToInt(input -> placeOf(input).column + 1)
                .max()
                .orElse(0);
        String condition = StatusText.of(table.condition());
        Place to = box(
                table.name(),
                column,
                condition,
                StatusText.count(table.facts().status().rows(), "row") + " · " + condition);
        for (Inspection.Input input : table.inputs()) {
            Place from = placeOf(input);
            int startY = from.top() + HEIGHT / 2;
            int endY = to.top() + HEIGHT / 2;
            int bend = to.left() - (COLUMN - WIDTH) / 2;
            edges.add(Html.of(
                    "<path class='%s' d='M%s %s H%s C%s %s %s %s %s %s m-7 -4 l7 4 l-7 4'/>",
                    input.lookup() ? "edge lookup" : "edge",
                    from.left() + WIDTH,
                    startY,
                    to.left() - (COLUMN - WIDTH),
                    bend,
                    startY,
                    bend,
                    endY,
                    to.left(),
                    endY));
        }
    }

    private Place placeOf(Inspection.Input input) {
        Place known = places.get(input.name());
        return known != null ? known : box(input.name(), 0, "source", input.lookup() ? "lookup" : "source");
    }

    private Place box(String name, int column, String kind, String caption) {
        Place place = new Place(column, rowsByColumn.merge(column, 1, Integer::sum) - 1);
        places.put(name, place);
        String label = name.replaceFirst("^the ", "");
        boxes.add(Html.of(
                "<g class='%s' transform='translate(%s %s)'><title>%s</title><rect width='%s' height='%s' rx='8'/>"
                        + "<text x='14' y='24'>%s</text><text class='caption' x='14' y='43'>%s</text></g>",
                kind,
                place.left(),
                place.top(),
                name,
                WIDTH,
                HEIGHT,
                label.length() > LABEL_LENGTH ? label.substring(0, LABEL_LENGTH - 1) + "…" : label,
                caption));
        return place;
    }
}
