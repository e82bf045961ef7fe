/** What is known of a query's rows while it is compiled, and the names that its SQL has for them. */
@NullMarked
package io.silt.internal.query.relation;

import org.jspecify.annotations.NullMarked;
