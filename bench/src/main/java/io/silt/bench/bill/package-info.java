/** What the function app would cost for a month on Flex Consumption. */
@NullMarked
package io.silt.bench.bill;

import org.jspecify.annotations.NullMarked;
