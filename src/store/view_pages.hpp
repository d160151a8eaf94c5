#pragma once

#include "protocol/views.hpp"
#include "store/store.hpp"

namespace etesian {

/// One page, in the order of the view's key. The scheduler's thread calls this between its turns, so a page looks at a
/// bounded number of stored rows whatever the filters are, and ends early once it is large or has taken long.
[[nodiscard]] ViewPage read_view(Store& store, const ViewQuery& query);

}  // namespace etesian
